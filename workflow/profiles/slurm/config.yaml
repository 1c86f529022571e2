# Runs the measurements on the nodes that the setting `nodes` or `partitions` names: docs/sweeps.md.
executor: slurm
jobs: 500
# One node's failure does not stop the others.
keep-going: true
latency-wait: 60
# squeue works with and without Slurm's accounting.
slurm-status-command: squeue
slurm-init-seconds-before-status-checks: 10
