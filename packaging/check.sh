#!/bin/bash
# Checks the charts, the alerts, the GitOps examples, the workflow and the crates. It needs no Kubernetes.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$(e2e/lab/tools.sh)
checkers=$(e2e/lab/checkers.sh)
PATH=$checkers:$tools:$PATH
chart=charts/querycluster-operator

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
die() { echo "$0: $*" >&2 && exit 1; }
quietly() { "$@" >"$work/output" 2>&1 || { cat "$work/output" >&2 && die "failed: $*"; }; }

for helm in helm3 helm; do
  render() { "$helm" template test "$chart" --kube-version 1.31.0 "$@"; }
  quietly "$helm" lint --strict --kube-version 1.31.0 "$chart"
  quietly "$helm" lint --strict --kube-version 1.31.0 "$chart" -f packaging/tests/every-value.yaml
  quietly "$helm" lint --strict examples/gitops/chart -f examples/volume.yaml

  for mistake in replica=2 image.tags=1 monitoring.alerts.enable=true resources.limit.cpu=1 \
    replicas=two logFormat=xml watchNamespaces=a maxJobs=0; do
    if render --set "$mistake" >"$work/output" 2>&1; then die "$helm accepts $mistake"; fi
    grep -q schema "$work/output" || die "$helm refuses $mistake for another reason: $(<"$work/output")"
  done

  render -f packaging/tests/every-value.yaml >"$work/confined.yaml"
  grep -q 'image: ".*:20260101"' "$work/confined.yaml" || die "$helm mangles a numeric tag"
  if grep -q 'kind: ClusterRole' "$work/confined.yaml"; then die "the confined mode has cluster-wide rights"; fi
done

quietly promtool check rules "$chart/files/alerts.yaml"
quietly promtool test rules packaging/tests/alerts.yaml

# promtool parses the dashboard's queries as recording rules, once Grafana's variables are filled in.
{
  echo 'groups: [{name: dashboard, rules: ['
  grep -oP '"expr": "(\\.|[^"\\])*"' "$chart/files/dashboard.json" | sed -E 's/[$]__[a-z_]+/5m/g; s/.*/{record: panel, &},/'
  echo ']}]'
} >"$work/dashboard.yaml"
quietly promtool check rules "$work/dashboard.yaml"

# A stand-in for an installation of Argo CD.
cp -r examples/gitops/argocd "$work/health"
echo '{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm}}' >"$work/argocd.yaml"
echo '{namespace: argocd, resources: [argocd.yaml], components: [health]}' >"$work/kustomization.yaml"
quietly kubectl kustomize "$work"
grep -q 'health.querycluster.dev_QueryCluster:' "$work/output" || die "argocd-cm lacks the health check"

quietly actionlint .github/workflows/*.yaml

cargo deny --locked check --hide-inclusion-graph licenses bans sources
