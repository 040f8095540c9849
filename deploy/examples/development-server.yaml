# A game that you run yourself, in a debugger say. It is Ready at once, and has no pod.
apiVersion: agones.dev/v1
kind: GameServer
metadata:
  name: my-build
  labels:
    build: local
  annotations:
    agones.dev/dev-address: 127.0.0.1
spec:
  ports:
    - name: default
      portPolicy: Static
      hostPort: 17654
