#!/bin/sh
# Run a real Handle.Net 9 server on loopback, for trials and tests. Needs Maven, and Java 11 or later.
#
#   HANDLE_PASSWORD=secret deploy/handle/handle.sh DATA_FOLDER PORT
#
# It serves the prefix 99999 at https://127.0.0.1:PORT, to the user 300:99999/ADMIN, with the certificate that it
# writes to DATA_FOLDER/serverCertificate.pem. A data folder keeps its first password.
set -eu
mkdir -p "$1"
home=$(cd "$1" && pwd)
here=$(cd "$(dirname "$0")" && pwd)
lib=${HAYWAIN_SERVER_CACHE:-$here/../../.cache/servers}/handle-9.2.0
prefix=99999

if [ ! -d "$lib" ]; then
    mvn --quiet --batch-mode --file "$here/pom.xml" dependency:copy-dependencies -DoutputDirectory="$lib.$$"
    mv "$lib.$$" "$lib"
fi

cat > "$home/config.dct" <<DCT
{
  "server_type" = "server"
  "interfaces" = ( "hdl_http" )
  "hdl_http_config" = { "bind_address" = "127.0.0.1" "bind_port" = "$2" "num_threads" = "8" }
  "no_udp_resolution" = "yes"
  "auto_update_root_info" = "no"
  "server_config" = {
    "this_server_id" = "1"
    "auto_homed_prefixes" = ( "0.NA/$prefix" )
    "server_admins" = ( "300:$prefix/ADMIN" )
    "server_admin_full_access" = "yes"
    "allow_recursion" = "no"
    "auto_update_root_info" = "no"
  }
}
DCT
if [ ! -f "$home/siteinfo.json" ]; then
    : "${HANDLE_PASSWORD:?choose a password}"
    (umask 077 && java -Duser.home="$home" -cp "$lib/*" "$here/Setup.java" "$home" "$2" "$prefix")
fi
# The server resolves every handle at itself, so that it never asks the global registry.
mkdir -p "$home/.handle"
cp "$home/siteinfo.json" "$home/.handle/resolver_site"
echo '*' > "$home/.handle/local_nas"
echo '{ "auto_update_root_info" = "no" }' > "$home/.handle/config.dct"

# shellcheck disable=SC2086
exec java -Duser.home="$home" ${JAVA_OPTS:-} -cp "$lib/*" net.handle.server.Main "$home"
