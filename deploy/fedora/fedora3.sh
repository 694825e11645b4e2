#!/bin/sh
# Run a real Fedora 3.8.1 on loopback, for trials and tests. Needs Maven, and Java 8 in JAVA8_HOME.
#
#   JAVA8_HOME=... FEDORA_PASSWORD=secret deploy/fedora/fedora3.sh DATA_FOLDER PORT
#
# It answers at http://127.0.0.1:PORT/fedora, to the user fedoraAdmin. A data folder keeps its first port.
set -eu
mkdir -p "$1"
FEDORA_HOME=$(cd "$1" && pwd)/fedora
cache=${HAYWAIN_SERVER_CACHE:-$(cd "$(dirname "$0")/../.." && pwd)/.cache/servers}
installer=$cache/fcrepo-installer-3.8.1.jar

[ -f "$installer" ] ||
    mvn --quiet --batch-mode dependency:copy -Dartifact=org.fcrepo:fcrepo-installer:3.8.1 -DoutputDirectory="$cache"

export FEDORA_HOME CATALINA_HOME="$FEDORA_HOME/tomcat" JAVA_HOME="${JAVA8_HOME:?name the folder of a Java 8}"
cd "$1"
if [ ! -d "$CATALINA_HOME" ]; then
    (umask 077 && cat > install.properties) <<PROPERTIES
install.type=custom
fedora.home=$FEDORA_HOME
fedora.admin.pass=${FEDORA_PASSWORD:?choose a password}
fedora.serverHost=127.0.0.1
fedora.serverContext=fedora
apia.auth.required=true
ssl.available=false
servlet.engine=included
tomcat.home=$CATALINA_HOME
tomcat.http.port=$2
tomcat.shutdown.port=8005
database=included
database.driver=included
database.jdbcDriverClass=org.apache.derby.jdbc.EmbeddedDriver
database.jdbcURL=jdbc:derby:$FEDORA_HOME/derby/fedora3;create=true
database.username=fedora
database.password=fedora
upstream.auth.enabled=false
fesl.authn.enabled=true
fesl.authz.enabled=false
xacml.enabled=true
llstore.type=akubra-fs
ri.enabled=false
messaging.enabled=false
deploy.local.services=false
PROPERTIES
    "$JAVA_HOME/bin/java" -jar "$installer" install.properties
    # One connector, on loopback, in place of the stock three ports on every interface.
    cat > "$CATALINA_HOME/conf/server.xml" <<XML
<Server port="-1">
  <Service name="Catalina">
    <Connector address="127.0.0.1" port="$2" URIEncoding="UTF-8"/>
    <Engine name="Catalina" defaultHost="localhost">
      <Host name="localhost" appBase="webapps"/>
    </Engine>
  </Service>
</Server>
XML
fi
exec sh "$CATALINA_HOME/bin/catalina.sh" run
