# Snakemake deletes outputs, so the archive is never one. A job adds to it and leaves a receipt.

if session.schedule.on_cluster:
    # Slurm gives each job its node to itself, and nodes work in parallel.
    SLURM_RESOURCES = ("slurm_extra", "slurm_partition", "cpus_per_task", "mem_mb", "runtime")
    measure_resources = {
        name: lambda wildcards, name=name: session.schedule.jobs[wildcards.job][name]
        for name in SLURM_RESOURCES
    }
else:
    # Unlike a profile's limit, this one holds under any flags.
    workflow.register_resource("clgauge_host", 1)
    measure_resources = {"clgauge_host": 1}


rule measure:
    """One device, one benchmark and a slice of its grid."""
    output:
        touch(scratch.RECEIPTS / "{job}"),
    log:
        scratch.LOGS / "{job}.log",
    priority: lambda wildcards: session.schedule.jobs[wildcards.job]["priority"]
    conda:
        "../envs/tools.yaml"
    threads: lambda wildcards: 1 if session.schedule.on_cluster else workflow.cores
    resources:
        **measure_resources,
    params:
        step=session.step,
    shell:
        "exec {params.step:q} measure $PPID {wildcards.job:q} {log:q}"
