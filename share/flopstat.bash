# shellcheck shell=bash
eval "$(flopstat --completion bash)"
