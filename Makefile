# A thin front for the CMake presets. `make PRESET=debug test` picks another one.
PRESET ?= release
BUILD := build/$(PRESET)
SCRIPTS := '{web,tests/view,bench}/**/*.js'

.PHONY: all demo package package-windows test test-all test-install test-manual windows \
        test-release test-page test-threads test-windows test-arm test-spark lint format fuzz bench clean

all:
	@scripts/packages build
	@cmake --preset $(PRESET) --log-level=WARNING >/dev/null
	@cmake --build $(BUILD)

demo: all
	$(BUILD)/tickline record --force -o build/demo.tkl -- $(BUILD)/examples/swarm
	$(BUILD)/tickline summary build/demo.tkl

package:
	@scripts/packages package
	@$(MAKE) --no-print-directory all
	cpack --config $(BUILD)/CPackConfig.cmake -B build/packages

package-windows: windows
	cpack --config build/windows/CPackConfig.cmake -B build/packages

test: all
	@scripts/packages test
	@cmake --build $(BUILD) --target tests/all bench/all
	ctest --test-dir $(BUILD) --output-on-failure --parallel 2

test-all: lint
	@scripts/packages test-all
	TICKLINE_HEAVY=1 $(MAKE) PRESET=sanitizers test
	$(MAKE) test-threads test-windows
	@scripts/packages arm
	$(MAKE) --jobs=2 --output-sync test-arm test-release

# These use one core, and one build, so they run in turn beside the tests for Arm.
test-release:
	MAKEFLAGS= make test-page test-install test-spark

test-install: package package-windows
	@scripts/packages test-windows
	@scripts/packages test-install
	TICKLINE_BUILD=$(BUILD) PYTHONPATH=tests/cli scripts/with-wine build/windows \
	    python3 -B -m unittest discover -v -s tests/install

test-manual: all
	@scripts/packages test-install
	TICKLINE_BUILD=$(BUILD) PYTHONPATH=tests/cli python3 -B -m unittest discover -v -s tests/install -p test_manual.py

# The ring, the recorder and the parallel readers. `make PRESET=threads test` runs everything.
GENERATORS := ctf etl ftrace json samples sched sql_trace tracedat trackevent utrace zones
test-threads:
	@scripts/packages fuzz
	@scripts/packages test
	@$(MAKE) --no-print-directory PRESET=threads all
	@cmake --build build/threads --target tests/programs/all readers-ring_reader $(GENERATORS:%=bench-make_%)
	ctest --test-dir build/threads --output-on-failure --parallel 2 \
	      -R '^(readers-ring_reader|cli-(workers_linux|record|flight|marks|ring_file|view_answers))$$'

# Only to check and test the viewer's page, which is built in as it stands.
node_modules: package-lock.json
	@scripts/packages page
	npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

test-page: all node_modules
	@scripts/packages page
	TICKLINE_BUILD=$(BUILD) node --test --test-reporter=spec tests/view/*.test.js

windows:
	@scripts/packages windows
	@cmake --preset windows --log-level=WARNING >/dev/null
	@cmake --build build/windows

test-windows: windows
	@scripts/packages test-windows
	@scripts/packages lint
	@cmake --build build/windows --target tests/all bench-make_sql_trace
	scripts/lint build/windows
	scripts/with-wine build/windows ctest --test-dir build/windows --output-on-failure --parallel 2

test-arm:
	@scripts/packages arm
	@cmake --preset arm --log-level=WARNING >/dev/null
	@cmake --build build/arm --target all tests/programs/all readers-ring_reader
	ctest --test-dir build/arm --output-on-failure -R readers-ring_reader
	cd tests/cli && ../../scripts/with-qemu ../../build/arm python3 -B -m unittest test_marks test_probe test_record

test-spark: all
	@scripts/packages test
	TICKLINE_BUILD=$(BUILD) scripts/with-spark build/spark python3 -B tests/spark/test_cluster.py || [ $$? = 77 ]

lint: all node_modules
	@scripts/packages lint
	@cmake --preset $(PRESET) --log-level=WARNING >/dev/null # to find LTTng, if that is new
	scripts/lint $(BUILD)
	npx prettier --check $(SCRIPTS)
	npx tsc -p web

format: node_modules
	@scripts/packages lint
	scripts/lint --format
	npx prettier --log-level warn --write $(SCRIPTS)

fuzz:
	@scripts/packages fuzz
	$(MAKE) PRESET=fuzz all
	@cmake --build build/fuzz --target tests/all
	scripts/fuzz build/fuzz $(SECONDS_EACH)

bench: all node_modules
	@scripts/packages bench
	@cmake --preset $(PRESET) --log-level=WARNING >/dev/null # to find LTTng, if that is new
	@cmake --build $(BUILD) --target bench/all
	python3 bench/run.py $(BUILD) $(ONLY)

clean:
	rm -rf build
