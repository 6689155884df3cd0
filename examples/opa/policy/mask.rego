package system.log

# Without this, OPA writes every call's arguments to its log as they are.
mask contains "/input/arguments"
