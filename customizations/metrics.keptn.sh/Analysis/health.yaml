# Keptn's Analysis. Completed says only that it ran; `pass` and `warning` are left out when false.
version: 1
rules:
  - {when: {path: .status.pass, equals: true}, status: Healthy, reason: Passed}
  - {when: {path: .status.warning, equals: true}, status: Healthy, reason: Warning, message: it reached only the warning score}
  - when: {path: .status.state, equals: Completed}
    status: Degraded
    reason: Failed
    message: it missed its objectives
    terminal: true
  - {status: Progressing, reason: Pending, message: waiting for the analysis to complete}
