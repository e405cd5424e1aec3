"""Products between NCCL exchanges. One GPU allows one rank, which sends to itself."""

import torch
import torch.distributed as dist

SIZE, ROUNDS = 1024, 40

dist.init_process_group(
    "nccl", store=dist.HashStore(), rank=0, world_size=1, device_id=torch.device("cuda:0")
)
doubler = torch.full((SIZE, SIZE), 2 / SIZE, device="cuda")
received = torch.ones_like(doubler)
for _ in range(ROUNDS):
    doubled = received @ doubler
    exchange = [dist.P2POp(dist.isend, doubled, 0), dist.P2POp(dist.irecv, received, 0)]
    for request in dist.batch_isend_irecv(exchange):
        request.wait()
print("doublings", received.min().log2().item())
print("fp32", ROUNDS * 2 * SIZE**3)
dist.destroy_process_group()
