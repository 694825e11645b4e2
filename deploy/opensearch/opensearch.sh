#!/bin/sh
# Run a real OpenSearch 3 on loopback, for trials and tests. Needs micromamba, which fetches it from conda-forge.
#
#   deploy/opensearch/opensearch.sh DATA_FOLDER PORT
#
# It answers at http://127.0.0.1:PORT, without a login.
set -eu
mkdir -p "$1"
data=$(cd "$1" && pwd)
version=3.5.0
prefix=${HAYWAIN_SERVER_CACHE:-$(cd "$(dirname "$0")/../.." && pwd)/.cache/servers}/opensearch-$version
home=$prefix/libexec/opensearch

[ -x "$home/bin/opensearch" ] || micromamba create --quiet --yes --prefix "$prefix" --channel conda-forge "opensearch=$version"
mkdir -p "$home/plugins" "$data/data" "$data/logs" "$data/tmp"
[ -d "$data/config" ] || cp -R "$home/config" "$data/config"
# The stock options write Java's logs into the installation, which may be shared or read-only.
sed -i '\|logs/|d' "$data/config/jvm.options"

export OPENSEARCH_JAVA_HOME="$prefix/lib/jvm" OPENSEARCH_PATH_CONF="$data/config" OPENSEARCH_TMPDIR="$data/tmp"
export OPENSEARCH_JAVA_OPTS="-Xms512m -Xmx512m ${JAVA_OPTS:-}"
set -- "$home/bin/opensearch" -Ediscovery.type=single-node -Enetwork.host=127.0.0.1 -Ehttp.port="$2" -Etransport.port=0 \
    -Epath.data="$data/data" -Epath.logs="$data/logs" -Ecluster.routing.allocation.disk.threshold_enabled=false
cd "$data"
# OpenSearch does not run as root, so the user nobody must be able to reach the data folder and the cache.
if [ "$(id -u)" = 0 ]; then
    chown -R nobody config data logs tmp
    exec setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
fi
exec "$@"
