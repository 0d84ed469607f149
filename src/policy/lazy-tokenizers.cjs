// CommonJS, because only require() loads on first use, synchronously, and where an app's bundler can see it.
exports.o200k = () => require("gpt-tokenizer/encoding/o200k_base");
exports.huggingFace = () => require("@huggingface/tokenizers");
exports.jinja = () => require("@huggingface/jinja");
