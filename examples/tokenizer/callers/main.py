import numpy as np
import tokenizer

gpt2 = tokenizer.Tokenizer()
texts = ["Hello world!", "Arrays"]
batch = gpt2.encode(texts)
ids = np.from_dlpack(batch.ids)

for text, row, offsets in zip(texts, ids, batch.offsets):
    print(*row, *(f"[{text[it.start : it.end]}]" for it in offsets))
print(gpt2.decode(ids[0]))
