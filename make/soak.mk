# The long form of the API tests' soak.

SOAK_LAUNCHES ?= 1000000
SOAK_EPIPHANY_LAUNCHES ?= 100000
SOAK_BUILDS ?= 5000

.PHONY: soak

soak: setup-build setup-test setup-epiphany ## Check that a million launches and 5,000 builds leak nothing
	SOAK_LAUNCHES=$(SOAK_LAUNCHES) SOAK_EPIPHANY_LAUNCHES=$(SOAK_EPIPHANY_LAUNCHES) SOAK_BUILDS=$(SOAK_BUILDS) \
		$(CARGO) test --package epicl-tests --test api soak -- --nocapture
