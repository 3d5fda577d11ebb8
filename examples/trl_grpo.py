"""Reward a language model's translations with DeepBLEU in GRPO. Needs trl."""

import os

os.environ.setdefault("HF_HUB_OFFLINE", "1")  # nothing here comes from the hub, and TRL reports its use there

from datasets import Dataset
from toy import REFS, SOURCES, word_tokenizer
from transformers import GPT2Config, GPT2LMHeadModel, set_seed
from trl import GRPOConfig, GRPOTrainer

from deepbleu.integrations.trl import DeepBLEUReward

set_seed(0)
tokenizer = word_tokenizer()
sizes = {"n_embd": 32, "n_head": 2, "n_layer": 1, "n_positions": 64}
model = GPT2LMHeadModel(GPT2Config(vocab_size=len(tokenizer), bos_token_id=1, eos_token_id=1, **sizes))

trainer = GRPOTrainer(
    model,
    reward_funcs=DeepBLEUReward(model="fast"),  # reads the column "reference"
    args=GRPOConfig(
        output_dir="checkpoints",
        num_generations=4,
        max_completion_length=12,
        max_steps=3,
        logging_steps=1,
        save_strategy="no",
        use_cpu=True,
        bf16=False,
        report_to="none",
    ),
    train_dataset=Dataset.from_dict({"prompt": SOURCES, "reference": REFS}),
    processing_class=tokenizer,
)
trainer.train()
rewards = [step["rewards/deepbleu/mean"] for step in trainer.state.log_history if "reward" in step]
print("mean reward at each step:", *(f"{reward:.3f}" for reward in rewards))
