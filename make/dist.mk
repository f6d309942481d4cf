# Debian packages and Python wheels. Zig links them, because it has the symbol versions of old glibcs.

DIST_GLIBC := 2.17
DIST_ARCHITECTURES := armhf arm64 amd64
WHEEL_ARCHITECTURES := $(if $(filter aarch64,$(shell uname -m)),arm64 amd64,amd64 arm64)
ZIG := $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/epicl/zig

profile = $(if $(filter armhf,$*),small,release)
portable = $(TARGET_DIR)/dist/$(TRIPLE_$*)/$(profile)

.PHONY: dist wheel $(DIST_ARCHITECTURES:%=dist-%) $(DIST_ARCHITECTURES:%=portable-%) $(WHEEL_ARCHITECTURES:%=wheel-%)

dist: $(DIST_ARCHITECTURES:%=dist-%) ## Leave .deb packages for armhf, arm64 and amd64 in dist/

# A machine that cannot get the other architecture's Rust target still gets its own wheel.
wheel: other := $(lastword $(WHEEL_ARCHITECTURES))
wheel: wheel-$(firstword $(WHEEL_ARCHITECTURES)) ## Leave manylinux wheels for x86-64 and AArch64 in dist/
	@if timeout 120 $(MAKE) --silent rust-target-$(other); then $(MAKE) wheel-$(other); else \
		echo "wheel: there is none for $(other), because rustup cannot add the target $(TRIPLE_$(other))." >&2; fi

$(DIST_ARCHITECTURES:%=dist-%): dist-%: portable-%
	scripts/package.sh $* '$(portable)' $(DIST_GLIBC) dist

$(WHEEL_ARCHITECTURES:%=wheel-%): wheel-%: portable-%
	/usr/bin/python3 python/wheel_builder.py '$(portable)' $(DIST_GLIBC) dist

$(DIST_ARCHITECTURES:%=portable-%): portable-%: setup-build setup-dist rust-target-% $(ZIG)/bin/cargo-zigbuild
	PATH='$(ZIG)/bin':"$$PATH" $(CARGO) zigbuild --profile $(profile) \
		--package epicl-icd --package epicl-cli --package epicl-stdcl \
		--target $(TRIPLE_$*).$(DIST_GLIBC) --target-dir '$(TARGET_DIR)/dist'

$(ZIG)/bin/cargo-zigbuild:
	/usr/bin/python3 -m venv '$(ZIG)'
	'$(ZIG)/bin/pip' install --quiet ziglang==0.15.2 cargo-zigbuild==0.24.0
