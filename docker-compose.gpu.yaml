# Trains on this machine's NVIDIA GPU. It needs the NVIDIA Container Toolkit. See docs/deployment.md.
#   docker compose -f docker-compose.yaml -f docker-compose.gpu.yaml up --detach --wait
services:
  secrets:
    build:
      args:
        TORCH_BUILD: ${BUDGETXFER_TORCH_BUILD:-cu132}

  scheduler:
    environment:
      BUDGETXFER_DEVICE: cuda
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
