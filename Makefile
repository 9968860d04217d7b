# `make help` lists the targets.

# The cargo profile of the binary in the image. The quick targets choose dev, to save a second build.
PROFILE ?= release
IMAGE ?= localhost/querycluster:$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
ARCHIVE ?= dist/querycluster-image.tar
# The release of Trino in the lab.
TRINO ?= 434
NEWEST := 483
RELEASED := b48a522
# What with-lab is to provide.
NEEDS ?= $(if $(filter druid,$(ENGINE)),,trino-$(TRINO)) $(if $(filter druid recovery,$(or $(ENGINE),$(BENCH))),druid) \
	$(if $(filter gateway,$(BENCH)),trino-gateway druid) $(if $(filter overhead,$(BENCH)),clients)

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
BINARY := $(TARGET)/$(addsuffix /,$(CARGO_BUILD_TARGET))$(patsubst dev,debug,$(PROFILE))/querycluster
CARGO_FLAGS := --locked --workspace
# Each with the form in which `querycluster crd` prints it.
GENERATED := crds/queryclusters.yaml:yaml charts/querycluster-operator/files/queryclusters.yaml:yaml \
	schemas/querycluster.schema.json:json-schema docs/reference.md:markdown
# The lab's programs start inside its namespaces, which have no network for cargo to use.
IN_LAB := --config 'target."cfg(unix)".runner=["$(CURDIR)/e2e/lab/lab", "exec"]'
LAB_TESTS := cargo test $(CARGO_FLAGS) $(IN_LAB) --test lab --

export AWS_EC2_METADATA_DISABLED := true
export RUST_BACKTRACE := 0
export TRINO ENGINE NEEDS KEEP INSTALL
export QUERYCLUSTER := $(CURDIR)/dist/querycluster
export QUERYCLUSTER_ARCHIVE := $(abspath $(ARCHIVE))

STAGES := delivery stores ozone crashes engine engine-newest production gateway gateway-newest gateway-soak sweep-soak \
	upgrade guest nodes iceberg neighbours flux druid

.NOTPARALLEL:
.PHONY: help unit lint generate image dist demo test test-all lab-test bench can-run-lab $(STAGES:%=test-%)

help:
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile | expand -t 12

unit: ## Unit, snapshot and property tests. They need no root.
	cargo test $(CARGO_FLAGS) --lib --test offline

lint: ## rustfmt, clippy, shellcheck, cargo deny, the chart, and a check for stale generated files.
	cargo fmt --all --check
	cargo clippy $(CARGO_FLAGS) --all-targets -- -D warnings
	tools=$$(e2e/lab/lab tools) && grep -rlE '^(#!/bin/(ba)?sh|# shellcheck shell)' .ci e2e packaging src | xargs $$tools/shellcheck -x
	packaging/check.sh
	cargo build $(CARGO_FLAGS) --bin querycluster
	for it in $(GENERATED); do $(TARGET)/debug/querycluster crd -o $${it#*:} | diff -q - $${it%:*} || { echo "run: make generate"; exit 1; }; done

generate: ## Writes the CRD, the JSON Schema and the API reference from the Rust types.
	cargo build $(CARGO_FLAGS) --bin querycluster
	for it in $(GENERATED); do $(TARGET)/debug/querycluster crd -o $${it#*:} >$${it%:*}; done

image: ## Builds the static binary and the image archive, in dist/.
	cargo rustc --locked --profile $(PROFILE) --bin querycluster -- -C target-feature=+crt-static -C strip=symbols
	install -D $(BINARY) $(QUERYCLUSTER)
	GZIP_LEVEL=$(if $(filter dev,$(PROFILE)),1,6) packaging/image.sh $(QUERYCLUSTER) $(IMAGE) $(ARCHIVE)

dist: image ## Adds the chart's package, install.yaml, the kubectl plugin and the JSON Schema.
	packaging/dist.sh $(IMAGE) dist

# The last release, built from this repository's history, for the test of an upgrade.
dist/released:
	rm -rf $(TARGET)/released && mkdir -p $(TARGET)/released
	git archive $(RELEASED) | tar -x -C $(TARGET)/released
	$(MAKE) -C $(TARGET)/released dist PROFILE=$(PROFILE) CARGO_TARGET_DIR=$(TARGET) IMAGE=localhost/querycluster:released
	mkdir -p dist && mv $(TARGET)/released/dist $@

can-run-lab:
	@[ "$$(uname -s) $$(id -u)" = "Linux 0" ] || { echo "The lab needs root on Linux. make unit does not." >&2; exit 1; }
	@e2e/lab/lab tools >/dev/null

demo: ## Tells the whole story on a real node. ENGINE=druid tells Druid's. KEEP=1 leaves the lab up. CONTEXT=NAME uses your cluster.
ifeq ($(origin CONTEXT),command line)
	cargo build $(CARGO_FLAGS) --bin demo
	$(TARGET)/debug/demo "$(CONTEXT)" $(IMAGE)
else
	$(MAKE) can-run-lab dist PROFILE=dev
	cargo build $(CARGO_FLAGS) --bin demo
	e2e/with-lab e2e/lab/lab exec $(TARGET)/debug/demo
endif

test: can-run-lab lint unit ## All that CI runs.
	$(MAKE) lab-test PROFILE=dev NEEDS=checkers ONLY="api:: delivery::install operator:: --skip operator::faults"
	$(MAKE) lab-test PROFILE=dev NEEDS=trino-434 ONLY=story::on_s3

test-all: ## Adds the slower stages, on the release build, and ends with a table. Each runs alone too, as in make test-gateway.
	@e2e/test-all.sh test $(STAGES:%=test-%)

# $(call stage,TRINO,NEEDS,TESTS,THREADS)
stage = $(MAKE) lab-test TRINO=$(1) NEEDS="trino-$(1) $(2)" ONLY="$(3)" THREADS=$(or $(4),3)
test-delivery:
	$(call stage,434,checkers,delivery::)
test-stores:
	$(call stage,434,trino-plugins-434 seaweedfs azurite gcs hdfs,stores:: spooling:: story::on_a_volume --skip ozone)
test-ozone:
	$(call stage,$(NEWEST),ozone,ozone)
test-crashes:
	$(call stage,434,,operator::faults)
test-engine:
	$(call stage,434,,engine:: --skip an_upgrade --skip newest)
test-engine-newest:
	$(call stage,$(NEWEST),trino-434,engine:: story::on_s3) INSTALL=kubectl
test-production:
	$(call stage,434,trino-plugins-434 trino-client druid ldap,production:: --skip newest)
	$(call stage,$(NEWEST),trino-plugins-$(NEWEST) trino-client ldap,logins on_the_newest_a)
test-gateway:
	$(call stage,434,clients trino-client,gateway::auto gateway::c gateway::planned,2)
test-gateway-newest:
	$(call stage,$(NEWEST),clients trino-client,gateway::auto gateway::crash gateway::planned,2)
test-gateway-soak:
	$(call stage,$(NEWEST),clients,gateway::soak)
test-sweep-soak:
	$(call stage,$(NEWEST),,endurance::)
test-upgrade: dist/released
	$(call stage,434,,upgrade::)
test-guest:
	$(call stage,434,,as_a_guest)
test-nodes:
	$(call stage,$(NEWEST),,nodes::)
test-iceberg:
	$(call stage,434,clients druid,iceberg::)
	$(call stage,$(NEWEST),clients druid,iceberg::)
test-neighbours:
	$(call stage,$(NEWEST),trino-plugins-$(NEWEST) clients neighbours,neighbours:: --skip flux,1)
test-flux:
	$(call stage,434,neighbours,neighbours::flux)
test-druid:
	$(MAKE) lab-test ONLY=druid:: ENGINE=druid NEEDS=druid THREADS=1

lab-test: can-run-lab dist ## Runs the lab's tests whose names hold one of the words in ONLY.
	e2e/with-lab $(LAB_TESTS) $(ONLY) --test-threads $(or $(THREADS),3) --show-output

bench: can-run-lab dist ## BENCH=sweep, recovery, fleet, gateway or overhead. The last line is JSON.
	cargo build $(CARGO_FLAGS) --bin bench
	@e2e/with-lab e2e/lab/lab exec $(TARGET)/debug/bench $(BENCH)
