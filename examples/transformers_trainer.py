"""Let Seq2SeqTrainer pick its best checkpoint by DeepBLEU. Needs transformers and accelerate."""

from toy import REFS, SOURCES, word_tokenizer
from transformers import (
    DataCollatorForSeq2Seq,
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    T5Config,
    T5ForConditionalGeneration,
    set_seed,
)

from deepbleu.integrations.transformers import ComputeMetrics

set_seed(0)
tokenizer = word_tokenizer()
sizes = {"d_model": 32, "d_ff": 64, "d_kv": 8, "num_heads": 4, "num_layers": 1}
model = T5ForConditionalGeneration(T5Config(vocab_size=len(tokenizer), decoder_start_token_id=0, **sizes))
rows = [tokenizer(source, text_target=f"{ref} </s>") for source, ref in zip(SOURCES, REFS, strict=True)]

trainer = Seq2SeqTrainer(
    model,
    Seq2SeqTrainingArguments(
        output_dir="checkpoints",
        predict_with_generate=True,  # the metric needs text, not logits
        generation_max_length=32,  # otherwise generation stops at 20 tokens
        metric_for_best_model="deepbleu",
        load_best_model_at_end=True,
        eval_strategy="steps",
        eval_steps=15,
        save_steps=15,
        max_steps=45,
        learning_rate=0.02,
        report_to="none",
    ),
    data_collator=DataCollatorForSeq2Seq(tokenizer),
    train_dataset=rows,
    eval_dataset=rows,
    compute_metrics=ComputeMetrics(tokenizer, model="fast"),
)
trainer.train()
print(f"best: {trainer.state.best_model_checkpoint}, DeepBLEU {trainer.state.best_metric:.1f}")
