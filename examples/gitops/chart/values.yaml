# The QueryCluster's spec, so a whole manifest works as a values file: -f examples/volume.yaml
# It is empty because Helm would merge a default store with yours.
spec: {}
