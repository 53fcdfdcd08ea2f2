tests:
  - input: {apiVersion: image.openshift.io/v1, kind: ImageStream}
    healthStatus: {status: Healthy, reason: Imported, message: no import is outstanding}
  - input:
      apiVersion: image.openshift.io/v1
      kind: ImageStream
      spec: {tags: [{name: v1, generation: 2, from: {kind: DockerImage}}]}
      status: {tags: [{tag: v1, items: [{generation: 1}]}]}
    healthStatus: {status: Progressing, reason: Importing, message: waiting for the import of tag v1}
  - input:
      apiVersion: image.openshift.io/v1
      kind: ImageStream
      spec: {tags: [{name: v1, generation: 2, from: {kind: DockerImage}}]}
      status: {tags: [{tag: v1, items: [{generation: 2}]}]}
    healthStatus: {status: Healthy, reason: Imported, message: no import is outstanding}
  - input:
      apiVersion: image.openshift.io/v1
      kind: ImageStream
      spec: {tags: [{name: v1, generation: 2, from: {kind: DockerImage}}]}
      status: {tags: [{tag: v1, conditions: [{type: ImportSuccess, status: 'False', reason: NotFound, generation: 2}]}]}
    healthStatus: {status: Degraded, reason: ImportFailed, message: 'cannot import tag v1: NotFound'}
