PYTHON ?= python3
BIN := .venv/bin
RUNS ?= runs/quickstart-$(shell date +%Y%m%d-%H%M%S)
RUNS := $(RUNS)
TRAIN_SECONDS ?= 120

.PHONY: quickstart test lint pretrained-chinchon pretrained-sasaki

quickstart: .venv/.train
	$(BIN)/chinchon train chinchon --out $(RUNS)/chinchon --seconds $(TRAIN_SECONDS)
	$(BIN)/chinchon eval $(RUNS)/chinchon
	$(BIN)/chinchon train sasaki --out $(RUNS)/sasaki --seconds $(TRAIN_SECONDS)
	$(BIN)/chinchon eval $(RUNS)/sasaki

test: .venv/.test
	$(BIN)/python -m pytest -n 2 --dist loadfile --no-loadscope-reorder

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e ".[$*]"
	touch $@

pretrained-chinchon pretrained-sasaki: pretrained-%: .venv/.train
	$(BIN)/torchrun --nproc-per-node 2 --master-addr 127.0.0.1 --master-port 29500 \
		-m chinchon_training train $*-pretrained --out runs/$@ --resume
	$(BIN)/chinchon belief runs/$@ --seconds 180 --out runs/$@.safetensors
