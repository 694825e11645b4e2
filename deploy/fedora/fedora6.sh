#!/bin/sh
# Run a real Fedora 6 on loopback, for trials and tests. Needs Maven and Java 11 or 17.
#
#   FEDORA_PASSWORD=secret deploy/fedora/fedora6.sh DATA_FOLDER PORT
#
# It answers at http://127.0.0.1:PORT/fcrepo/rest, to the user fedoraAdmin.
set -eu
mkdir -p "$1"
home=$(cd "$1" && pwd)
version=${FEDORA_VERSION:-6.1.0}
jetty=9.4.58.v20250814
cache=${HAYWAIN_SERVER_CACHE:-$(cd "$(dirname "$0")/../.." && pwd)/.cache/servers}

fetch() {
    [ -f "$cache/$2" ] || mvn --quiet --batch-mode dependency:copy -Dartifact="$1" -DoutputDirectory="$cache"
}
fetch "org.fcrepo:fcrepo-webapp:$version:war" "fcrepo-webapp-$version.war"
fetch "org.eclipse.jetty:jetty-runner:$jetty" "jetty-runner-$jetty.jar"

(umask 077 && echo "fedoraAdmin: ${FEDORA_PASSWORD:?choose a password},fedoraAdmin" > "$home/users.properties")
cat > "$home/context.xml" <<XML
<!DOCTYPE Configure PUBLIC "-//Jetty//Configure//EN" "http://www.eclipse.org/jetty/configure_9_3.dtd">
<Configure class="org.eclipse.jetty.webapp.WebAppContext">
  <Set name="contextPath">/fcrepo</Set>
  <Set name="war">$cache/fcrepo-webapp-$version.war</Set>
  <Set name="tempDirectory">$home/webapp</Set>
  <!-- Fedora needs no jar searched for annotations, and the search is most of Jetty's start-up. -->
  <Call name="setAttribute">
    <Arg>org.eclipse.jetty.server.webapp.WebInfIncludeJarPattern</Arg>
    <Arg>^$</Arg>
  </Call>
  <Get name="securityHandler">
    <Set name="loginService">
      <New class="org.eclipse.jetty.security.HashLoginService">
        <Set name="name">fcrepo</Set>
        <Set name="config">$home/users.properties</Set>
      </New>
    </Set>
  </Get>
</Configure>
XML

cd "$home"
# Messaging would listen on every interface.
# The index is kept in memory and rebuilt at each start, since on disk it loses the last objects at a shutdown.
# shellcheck disable=SC2086
exec java -Dfcrepo.home="$home" -Dfcrepo.jms.enabled=false ${JAVA_OPTS:-} \
    -Dfcrepo.db.url="jdbc:h2:mem:fcrepo;DB_CLOSE_DELAY=-1" \
    -jar "$cache/jetty-runner-$jetty.jar" --host 127.0.0.1 --port "$2" "$home/context.xml"
