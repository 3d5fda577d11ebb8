"""Keep the best epoch of a plain PyTorch loop. The last five lines are the whole use."""

import torch
from toy import REFS, WordForWord

from deepbleu import score

model, best = WordForWord(), -1.0
optimizer = torch.optim.Adam(model.parameters(), lr=0.5)

for epoch in range(5):
    optimizer.zero_grad()
    model.loss().backward()
    optimizer.step()

    result = score(REFS, model.translate(), model="fast")
    print(f"epoch {epoch}: DeepBLEU {result:.1f}")
    if result > best:
        best = result
        torch.save(model.state_dict(), "best.pt")
