gpus:
  - {match: {kind: integrated}, consumableShares: 3}
  - {match: {pciId: "0xe20b"}, exclude: true}
