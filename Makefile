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
NEEDS ?= $(if $(filter druid,$(ENGINE)),,trino-$(TRINO)) $(if $(filter druid recovery,$(or $(ENGINE),$(BENCH))),druid)

TARGET := $(abspath $(or $(CARGO_TARGET_DIR),target))
BINARY := $(TARGET)/$(patsubst dev,debug,$(PROFILE))/querycluster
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

.NOTPARALLEL:
.PHONY: help unit lint generate image dist demo test test-all lab-test bench can-run-lab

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

demo: can-run-lab ## Tells the whole story on a real node. ENGINE=druid tells Druid's. KEEP=1 leaves the lab up.
	$(MAKE) dist PROFILE=dev
	cargo build $(CARGO_FLAGS) --bin demo
	e2e/with-lab e2e/lab/lab exec $(TARGET)/debug/demo

test: can-run-lab lint unit ## All that CI runs.
	$(MAKE) lab-test PROFILE=dev NEEDS=checkers ONLY="api:: delivery::install operator:: --skip every_write"
	$(MAKE) lab-test PROFILE=dev NEEDS="trino-434 checkers" ONLY="delivery::gitops story::on"

test-all: test ## Adds every store, the faults, Druid, the newest Trino and the soak, on the release build.
	$(MAKE) lab-test ONLY="stores:: spooling:: engine:: production:: every_write --skip ozone --skip an_upgrade --skip newest" \
		NEEDS="trino-434 trino-plugins-434 trino-client druid seaweedfs azurite gcs hdfs ldap"
	$(MAKE) lab-test ONLY="endurance:: engine:: story::on_s3 ozone logins newest" TRINO=$(NEWEST) INSTALL=kubectl \
		NEEDS="trino-434 trino-$(NEWEST) trino-plugins-$(NEWEST) trino-client ozone ldap"
	$(MAKE) lab-test ONLY=druid:: ENGINE=druid NEEDS=druid THREADS=1

lab-test: can-run-lab dist ## Runs the lab's tests whose names hold one of the words in ONLY.
	e2e/with-lab $(LAB_TESTS) $(ONLY) --test-threads $(or $(THREADS),3) --show-output

bench: can-run-lab dist ## BENCH=sweep, recovery or fleet. The last line is JSON.
	cargo build $(CARGO_FLAGS) --bin bench
	@e2e/with-lab e2e/lab/lab exec $(TARGET)/debug/bench $(BENCH)
