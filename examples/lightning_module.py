"""Log DeepBLEU in Lightning, and keep the best checkpoint by it. Needs lightning."""

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from toy import REFS, WordForWord

from deepbleu.integrations.torchmetrics import DeepBLEUScore


class Translator(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.model = WordForWord()
        self.deepbleu = DeepBLEUScore(model="fast")

    def training_step(self, batch):
        return self.model.loss(batch["line"])

    def validation_step(self, batch):
        self.deepbleu.update(self.model.translate(batch["line"]), batch["ref"])  # predictions first
        self.log("deepbleu", self.deepbleu, batch_size=len(batch["ref"]))

    def configure_optimizers(self):
        return torch.optim.Adam(self.parameters(), lr=0.3)


batches = torch.utils.data.DataLoader([{"line": i, "ref": ref} for i, ref in enumerate(REFS)], batch_size=4)
best = ModelCheckpoint("checkpoints", monitor="deepbleu", mode="max")
trainer = lightning.Trainer(max_epochs=3, devices=1, callbacks=[best], logger=False)
trainer.fit(Translator(), batches, batches)
print(f"best: {best.best_model_path}, DeepBLEU {best.best_model_score:.1f}")
