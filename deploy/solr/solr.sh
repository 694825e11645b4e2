#!/bin/sh
# Run a real Solr 9 on loopback, for trials and tests. Needs Maven, and Java 11 or later.
#
#   deploy/solr/solr.sh DATA_FOLDER PORT
#
# Its core answers at http://127.0.0.1:PORT/solr/records, without a login.
set -eu
mkdir -p "$1"
home=$(cd "$1" && pwd)
here=$(cd "$(dirname "$0")" && pwd)
lib=${HAYWAIN_SERVER_CACHE:-$here/../../.cache/servers}/solr-9.10.1

if [ ! -d "$lib" ]; then
    mvn --quiet --batch-mode --file "$here/pom.xml" dependency:copy-dependencies -DoutputDirectory="$lib.$$"
    mv "$lib.$$" "$lib"
fi

mkdir -p "$home/configsets/records/conf" "$home/records"
cp "$here/solrconfig.xml" "$here/schema.xml" "$home/configsets/records/conf"
echo '<solr/>' > "$home/solr.xml"
echo 'configSet=records' > "$home/records/core.properties"

cd "$home"
# shellcheck disable=SC2086
exec java -Xmx512m -Dsolr.install.dir="$home" ${JAVA_OPTS:-} -cp "$lib/*" "$here/Solr.java" "$home" "$2"
