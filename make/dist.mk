# Debian packages. Zig links them, because it has the symbol versions of old glibcs.

DIST_GLIBC := 2.17
DIST_ARCHITECTURES := armhf arm64 amd64
ZIG := $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/epicl/zig

.PHONY: dist $(DIST_ARCHITECTURES:%=dist-%)

dist: $(DIST_ARCHITECTURES:%=dist-%) ## Leave .deb packages for armhf, arm64 and amd64 in dist/

$(DIST_ARCHITECTURES:%=dist-%): dist-%: setup-build setup-dist rust-target-% $(ZIG)/bin/cargo-zigbuild
	PATH='$(ZIG)/bin':"$$PATH" $(CARGO) zigbuild --release --package epicl-icd --package epicl-cli --package epicl-stdcl \
		--target $(TRIPLE_$*).$(DIST_GLIBC) --target-dir '$(TARGET_DIR)/dist'
	scripts/package.sh $* '$(TARGET_DIR)/dist/$(TRIPLE_$*)/release' $(DIST_GLIBC) dist

$(ZIG)/bin/cargo-zigbuild:
	/usr/bin/python3 -m venv '$(ZIG)'
	'$(ZIG)/bin/pip' install --quiet ziglang==0.15.2 cargo-zigbuild==0.24.0
