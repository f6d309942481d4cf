# Installation from a build of this checkout.

install install-browndeer uninstall: export PREFIX ?= /usr/local
install install-browndeer uninstall: export ICD_DIR ?= /etc/OpenCL/vendors
install install-browndeer: export BUILT ?= $(TARGET_DIR)/release

.PHONY: install install-browndeer uninstall

# Under sudo, cargo is seldom on the PATH, and would leave files of root's in the checkout.
install: $(if $(BUILT)$(SUDO_USER),,build) ## Install under PREFIX (/usr/local) and register with the ICD loader
	@scripts/install.sh install

install-browndeer: $(if $(BUILT)$(SUDO_USER),,build) ## Install, and offer COPRTHR's layout at BROWNDEER (/usr/local/browndeer)
	@scripts/install.sh install-browndeer

uninstall: ## Remove what `make install` put under PREFIX
	@scripts/install.sh uninstall
