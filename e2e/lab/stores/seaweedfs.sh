#!/usr/bin/env bash
# SeaweedFS: S3 on port 8333, keys labadmin / labadmin123.
# shellcheck source-path=SCRIPTDIR source=lib.bash
. "$(dirname "$0")/lib.bash"

version=4.18
access_key=labadmin
secret_key=labadmin123

build() {
  conda_env "seaweedfs=$version"
}

serve() {
  cat >s3.json <<JSON
{"identities": [{
  "name": "$access_key",
  "credentials": [{"accessKey": "$access_key", "secretKey": "$secret_key"}],
  "actions": ["Admin", "Read", "Write", "List", "Tagging"]
}]}
JSON
  # Every bucket takes volumes of its own, and the defaults allow only eight.
  # The volume server's default port, 8080, is Trino's.
  daemon weed "$home/env/bin/weed" -logtostderr server -dir=. -ip="$ip" -ip.bind="$ip" \
    -master.telemetry=false -master.volumeSizeLimitMB=64 \
    -volume.port=8334 -volume.max=1000 -volume.minFreeSpace=100MiB -volume.preStopSeconds=0 \
    -s3 -s3.port=8333 -s3.port.iceberg=0 -s3.config=s3.json
  supervise
}

s3() {
  http --aws-sigv4 aws:amz:us-east-1:s3 --user "$access_key:$secret_key" \
    --header x-amz-content-sha256:UNSIGNED-PAYLOAD --request "$1" "http://$ip:8333/$2" "${@:3}"
}

# The S3 port answers before a volume server has joined, so this writes an object.
probe() {
  s3 PUT lab-ready || true
  s3 PUT lab-ready/probe --data ready && s3 DELETE lab-ready/probe && s3 DELETE lab-ready
}

main "$@"
