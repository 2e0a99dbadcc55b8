# The settings of the audit and of `modaudit gate`. They are kept apart from params.yaml, so no key can clash.
gate:
  accept_missing: [] # groups, categories or moderators that a change removes on purpose
  fail_on_inconclusive: false
  # Each rule covers every category, unless it names one. An optional rule may find nothing to check.
  rules:
    - {metric: accuracy, max_drop: 0.02}
    - {metric: recall, max_drop: 0.02, optional: true}
    - {metric: false_positive_rate, max_drop: 0.02, max_ratio: 1.5, optional: true}
    - {metric: recall, by: "*", max_drop: 0.05, optional: true}
    - {metric: false_positive_rate, by: "*", max_drop: 0.05, max_ratio: 2, optional: true}
