"""Writes a llama model of random weights, about 500 KB, whose replies are valid text. Usage: tiny-model.py FILE"""

import sys

import gguf
import numpy

WIDTH, FEED_FORWARD, HEADS, LAYERS, CONTEXT = 64, 128, 4, 2, 4096
WORDS = """the of and to in is that it for on with as at by from this be are was or an not but have has had they you we
one all can will more when time out up so what there which their about into than them then some these two may first
new like over only also""".split()

kind = gguf.TokenType
vocabulary = [("<unk>", kind.UNKNOWN), ("<s>", kind.CONTROL), ("</s>", kind.CONTROL)]
vocabulary += [(f"<0x{byte:02X}>", kind.BYTE) for byte in range(256)]
vocabulary += [("\u2581", kind.NORMAL)]
first_word = len(vocabulary)
vocabulary += [("\u2581" + word, kind.NORMAL) for word in WORDS]

writer = gguf.GGUFWriter(sys.argv[1], "llama")
writer.add_name("tiny")
writer.add_context_length(CONTEXT)
writer.add_embedding_length(WIDTH)
writer.add_feed_forward_length(FEED_FORWARD)
writer.add_block_count(LAYERS)
writer.add_head_count(HEADS)
writer.add_head_count_kv(HEADS)
writer.add_rope_dimension_count(WIDTH // HEADS)
writer.add_layer_norm_rms_eps(1e-5)
writer.add_tokenizer_model("llama")
writer.add_token_list([text for text, _ in vocabulary])
writer.add_token_types([token_type for _, token_type in vocabulary])
writer.add_token_scores([0.0] * len(vocabulary))
writer.add_unk_token_id(0)
writer.add_bos_token_id(1)
writer.add_eos_token_id(2)

generator = numpy.random.default_rng(1)


def noise(*shape):
    return generator.normal(0, 0.02, shape).astype(numpy.float32)


ones = numpy.ones(WIDTH, numpy.float32)
# Every embedding is large in dimension 0, and only word tokens are rewarded for it.
embedding, output = noise(len(vocabulary), WIDTH), noise(len(vocabulary), WIDTH)
embedding[:, 0] = 1
output[:, 0] = -2
output[first_word:, 0] = 2
writer.add_tensor("token_embd.weight", embedding)
writer.add_tensor("output_norm.weight", ones)
writer.add_tensor("output.weight", output)
for layer in range(LAYERS):
    tensors = {name: noise(WIDTH, WIDTH) for name in ("attn_q", "attn_k", "attn_v", "attn_output")}
    tensors |= {name: noise(FEED_FORWARD, WIDTH) for name in ("ffn_gate", "ffn_up")}
    tensors |= {"ffn_down": noise(WIDTH, FEED_FORWARD), "attn_norm": ones, "ffn_norm": ones}
    for name, tensor in tensors.items():
        writer.add_tensor(f"blk.{layer}.{name}.weight", tensor)

writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
