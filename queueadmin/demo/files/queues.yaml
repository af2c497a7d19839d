partitions:
  - name: default
    placementrules:
      - name: provided
      # One queue for each namespace, made on first use.
      - name: tag
        value: namespace
        create: true
        parent:
          name: fixed
          value: root.tenants
    queues:
      - name: root
        adminacl: " platform"
        queues:
          # Customer-facing jobs
          - name: services
            parent: true
            submitacl: " backend"
            resources:
              guaranteed: {memory: 600Gi, vcore: 150}
              max: {memory: 1000Gi, vcore: 250}
            queues:
              - name: search
                resources:
                  guaranteed: {memory: 350Gi, vcore: 85}
                  max: {memory: 600Gi, vcore: 150}
              - name: streaming
                resources:
                  guaranteed: {memory: 200Gi, vcore: 50}
                  max: {memory: 400Gi, vcore: 100}
          - name: spark
            submitacl: " data-eng"
            maxapplications: 40
            resources:
              guaranteed: {memory: 500Gi, vcore: 125}
              max: {memory: 1200Gi, vcore: 300}
          - name: tenants
            parent: true
            submitacl: "*"
            resources:
              guaranteed: {memory: 200Gi, vcore: 50}
              max: {memory: 600Gi, vcore: 150}
            childtemplate:
              maxapplications: 10
              resources:
                max: {memory: 64Gi, vcore: 16}
          - name: sandbox
            submitacl: "*"
            resources:
              guaranteed: {memory: 40Gi, vcore: 10}
              max: {memory: 100Gi, vcore: 25}
