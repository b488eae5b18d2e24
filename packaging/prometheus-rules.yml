# Example rules for a fleet that runs `pmukit serve`. Series with cgroup="" are whole hosts.
groups:
  - name: pmukit
    rules:
      - record: instance_event:pmukit_events:rate5m
        expr: sum by (job, instance, event) (rate(pmukit_events_total{cgroup=""}[5m]))

      - record: job_event:pmukit_events:rate5m
        expr: sum by (job, event) (instance_event:pmukit_events:rate5m)

      - record: job_cgroup_event:pmukit_events:rate5m
        expr: sum by (job, cgroup, event) (rate(pmukit_events_total{cgroup!=""}[5m]))

      # A ratio of sums over the hosts that count both. A mean of the hosts' own ratios would
      # weigh an idle host like a busy one.
      - record: job:pmukit_instructions_per_cycle:ratio_rate5m
        expr: |
          sum by (job) (
            instance_event:pmukit_events:rate5m{event="instructions"}
              and ignoring (event) instance_event:pmukit_events:rate5m{event="cycles"}
          )
          /
          sum by (job) (
            instance_event:pmukit_events:rate5m{event="cycles"}
              and ignoring (event) instance_event:pmukit_events:rate5m{event="instructions"}
          )

      - record: instance_event:pmukit_event_coverage:ratio_rate5m
        expr: |
          sum by (job, instance, event) (rate(pmukit_event_running_seconds_total[5m]))
          /
          sum by (job, instance, event) (rate(pmukit_event_enabled_seconds_total[5m]))

      - alert: PmukitEventUnavailable
        expr: count by (job, instance, event, reason) (pmukit_event_status{status="unavailable"})
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} cannot count {{ $labels.event }}: {{ $labels.reason }}"

      - alert: PmukitLowCoverage
        expr: instance_event:pmukit_event_coverage:ratio_rate5m < 0.1
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "Over 90% of {{ $labels.event }} on {{ $labels.instance }} is extrapolated"
