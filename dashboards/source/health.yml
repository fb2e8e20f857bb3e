title: Tidegauge health
uid: tidegauge-health
description: The service itself, for all apps.

rows:
  Now:
    - title: Replicas
      description: Whether each replica answers a scrape.
      unit: none
      type: stat
      width: 6
      height: 4
      states: {down: red, up: green}
      queries:
        "{{instance}}": up{job="tidegauge"}

    - title: Database
      description: Whether every replica that answers can read the database.
      unit: none
      type: stat
      width: 6
      height: 4
      states: {down: red, up: green}
      queries:
        database: min(tidegauge_database_up)

    - title: Undelivered messages
      description: Messages in the outbox. They are retried until delivered or refused.
      unit: short
      type: stat
      width: 6
      height: 4
      queries:
        pending: max(tidegauge_outbox_pending)

    - title: Disk free
      description: Where the SQLite database is. With PostgreSQL there is no value.
      unit: percentunit
      type: stat
      width: 6
      height: 4
      queries:
        "{{instance}}": tidegauge_disk_free_bytes / tidegauge_disk_size_bytes

  Ingest:
    - title: Accepted
      description: Items stored a second, by all replicas.
      unit: cps
      width: 8
      queries:
        "{{kind}}": sum by (kind) (rate(tidegauge_ingest_accepted_total[$__rate_interval]))

    - title: Rejected
      description: Items a second that could not be used.
      unit: cps
      width: 8
      queries:
        "{{kind}} {{cause}}": >-
          sum by (kind, cause) (rate(tidegauge_ingest_rejected_total[$__rate_interval]))

    - title: Duplicates
      description: Items a second that were already stored. They count once.
      unit: cps
      width: 8
      queries:
        "{{kind}}": sum by (kind) (rate(tidegauge_ingest_duplicate_total[$__rate_interval]))

    - title: Turned away
      description: Requests a second that were answered with 503.
      unit: reqps
      width: 8
      queries:
        unavailable: sum(rate(tidegauge_ingest_unavailable_total[$__rate_interval]))

    - title: Queue
      description: Items waiting to be written. A full queue answers 503.
      unit: short
      width: 8
      queries:
        "{{instance}}": tidegauge_ingest_queue_depth

    - title: Commit time
      description: The time to assess and commit one group of writes.
      unit: s
      width: 8
      queries:
        p50: >-
          histogram_quantile(0.50, sum by (le)
          (rate(tidegauge_commit_duration_seconds_bucket[$__rate_interval])))
        p99: >-
          histogram_quantile(0.99, sum by (le)
          (rate(tidegauge_commit_duration_seconds_bucket[$__rate_interval])))

  Jobs and delivery:
    - title: Jobs overdue
      description: How long each job has been due without finishing.
      unit: s
      width: 8
      queries:
        "{{task}}": max by (task) (tidegauge_job_overdue_seconds)

    - title: Since each job finished
      description: The time since each job last ran to its end.
      unit: s
      type: stat
      width: 8
      queries:
        "{{task}}": time() - max by (task) (tidegauge_job_last_success_timestamp_seconds)

    - title: Oldest undelivered message
      description: How long it has waited. It grows while a receiver is down.
      unit: s
      width: 8
      queries:
        age: max(tidegauge_outbox_oldest_age_seconds)

  Process:
    - title: CPU
      description: Each replica's use of one core.
      unit: percentunit
      width: 8
      queries:
        "{{instance}}": rate(process_cpu_seconds_total{job="tidegauge"}[$__rate_interval])

    - title: Memory
      description: Each replica's resident memory.
      unit: bytes
      width: 8
      queries:
        "{{instance}}": process_resident_memory_bytes{job="tidegauge"}

    - title: Scrape time
      description: The time to compute the gauges. By default, Prometheus gives up at 10 seconds.
      unit: s
      width: 8
      queries:
        "{{instance}}": scrape_duration_seconds{job="tidegauge"}
