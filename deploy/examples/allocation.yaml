# For `stadion allocate -f`: your own build if it is free, or else a server of the demo fleet.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    - matchLabels:
        build: local
    - matchLabels:
        agones.dev/fleet: demo
  metadata:
    labels:
      mode: duel
