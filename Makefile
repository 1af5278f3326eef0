# The commands that people type. CMake builds; the scripts in deploy/packaging and .ci do the rest.

JOBS ?= $(shell nproc)

# Keep the checkout's path out of ccache's keys, so that all clones share one cache.
export CCACHE_BASEDIR := $(CURDIR)
export CCACHE_NOHASHDIR := true
export CCACHE_SLOPPINESS := include_file_ctime,include_file_mtime

PACKAGES := deploy/packaging/packages.sh
BUILD := cmake --build build --parallel $(JOBS)

MAKEFLAGS += --no-print-directory
.DEFAULT_GOAL := build
.NOTPARALLEL:
.PHONY: bench build image package release test test-custom-kernel demo soak fuzz sanitize lint format clean help configure

build: configure ## Build the programs and the tests
	@$(BUILD)

image: configure ## Write the container image to build/image.tar
	@$(BUILD) --target kubelet-gpu-plugin
	@deploy/packaging/image.sh build/kubelet-gpu-plugin build/image.tar

package: image ## Write the chart, manifests, image and .deb to build/package; takes REGISTRY=...
	@BUILD_DIR=build deploy/packaging/package.sh

release: image ## Push and sign the image and the chart; takes REGISTRY=... and COSIGN_KEY=...
	@git diff --quiet HEAD -- || { echo "A release needs a git checkout without uncommitted changes." >&2; exit 1; }
	@BUILD_DIR=build deploy/packaging/release.sh

# A cluster mostly waits, so two cores have room for three tests.
test: build image ## Run all tests, also on a real Kubernetes node where one can run
	@.ci/with-real-node ctest --test-dir build -j3 --output-on-failure --no-tests=error

test-custom-kernel: image ## Build a kernel with dmem and iommufd, and run the tests that need it
	@$(BUILD) --target gpu-sim emulated-gpu gpu-tool
	@.ci/with-real-node e2e/guest/vm install-custom
	@e2e/run custom-kernel

demo: image ## Show a pod getting its GPU
	@$(BUILD) --target $$(.ci/with-real-node e2e/real-node check >/dev/null 2>&1 && echo gpu-sim || echo gpu-demo)
	@.ci/with-real-node e2e/demo

soak: image ## Run pods on the real node while things break; takes SEED=... and PODS=...
	@$(BUILD) --target gpu-sim
	@.ci/with-real-node e2e/soak/run

bench: image ## Measure the image on the real node; takes PARTS=names
	@$(BUILD) --target gpu-sim gpu-bench emulated-gpu gpu-tool
	@.ci/with-real-node e2e/bench/run

fuzz: ## Fuzz each parser; takes FUZZ_TIME=seconds and FUZZERS=names
	@$(PACKAGES) build fuzz
	@JOBS=$(JOBS) e2e/fuzz/run

sanitize: ## Run the tests under sanitizers; takes SANITIZERS=names and TESTS=programs
	@$(PACKAGES) build
	@JOBS=$(JOBS) e2e/sanitize/run

lint: configure ## Check the C++, the scripts and the charts
	@$(PACKAGES) lint
	@$(BUILD) --target proto_headers
	@.ci/lint

format: ## Format the tracked C++ files in place
	@$(PACKAGES) format
	@.ci/tracked c++ | xargs -r -d '\n' clang-format-14 -i

clean: ## Remove build/
	rm -rf build

help: ## List these commands
	@sed -n 's/^\([a-z-]*\):.*## /make \1\t/p' Makefile | expand -t 25

configure:
	@$(PACKAGES) build
	@test -f build/build.ninja || cmake -S . -B build -G Ninja $(CMAKE_FLAGS)
