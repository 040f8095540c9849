# For `stadion allocate -f`: a room on the fullest running server of the demo fleet that has one
# free, or else on a Ready one.
apiVersion: allocation.agones.dev/v1
kind: GameServerAllocation
spec:
  selectors:
    - matchLabels: {agones.dev/fleet: demo}
      gameServerState: Allocated
      counters:
        rooms: {minAvailable: 1}
    - matchLabels: {agones.dev/fleet: demo}
  priorities:
    - {type: Counter, key: rooms, order: Ascending}
  counters:
    rooms: {action: Increment, amount: 1}
