apiVersion: apps/v1
kind: Deployment
metadata:
  name: demo
spec:
  replicas: 2
  selector:
    matchLabels: { app: demo }
  template:
    metadata:
      labels: { app: demo }
    spec:
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 45 # Triton takes up to 30 s to finish its requests
      containers:
        - name: triton
          image: demo:1
          ports:
            - { name: http, containerPort: 8000 }
            - { name: grpc, containerPort: 8001 }
            - { name: metrics, containerPort: 8002 }
          resources:
            # The instances divide this limit. Without one they would divide the node's CPUs.
            limits: { cpu: "4", memory: 4Gi }
          startupProbe: # ready only when every model has loaded and warmed up
            httpGet: { path: /v2/health/ready, port: http }
            periodSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: { path: /v2/health/ready, port: http }
          livenessProbe:
            httpGet: { path: /v2/health/live, port: http }
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
          volumeMounts:
            - { name: shm, mountPath: /dev/shm }
      volumes:
        # The Python backend passes tensors through shared memory, of which a pod has only 64 MB.
        - name: shm
          emptyDir: { medium: Memory, sizeLimit: 1Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: demo
spec:
  selector: { app: demo }
  ports:
    - { name: http, port: 8000, targetPort: http }
    - { name: grpc, port: 8001, targetPort: grpc }
