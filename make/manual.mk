.PHONY: manual

manual: ## Write docs/epicl.1 and docs/settings.md from the declarations of the commands and settings
	$(CARGO) build --package epicl-cli
	'$(TARGET_DIR)/debug/epicl' manual man >docs/epicl.1
	'$(TARGET_DIR)/debug/epicl' manual settings >docs/settings.md
