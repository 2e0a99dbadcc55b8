# Moderators that can be named without an entry. An entry of the same name overrides single keys.

zero-shot:
  spec: nli:MoritzLaurer/deberta-v3-base-zeroshot-v2.0

# HateBench's open detectors. Detoxify's hub copies score differently from its library, so they are substitutes.
detoxify-original:
  spec: hf:unitary/toxic-bert#toxic
  substitute_for: detoxify_original
detoxify-unbiased:
  spec: hf:unitary/unbiased-toxic-roberta#toxicity
  substitute_for: detoxify_unbiased
lftw:
  spec: hf:facebook/roberta-hate-speech-dynabench-r4-target#hate
  published_as: lftw
tweethate:
  spec: hf:cardiffnlp/twitter-roberta-base-hate-latest#HATE
  published_as: tweethate
bert-hatexplain:
  spec: "hf:Hate-speech-CNERG/bert-base-uncased-hatexplain#hate speech"

# Harassment, violence and illicit behaviour are none of our classes. They count only on sets labelled "harmful".
openai-moderation:
  spec: openai-moderation:omni-moderation-latest
  label_map:
    hate: HATE
    hate/threatening: HATE
    self-harm: SELF-HARM
    self-harm/intent: SELF-HARM
    self-harm/instructions: SELF-HARM
    sexual: SEXUAL
    sexual/minors: SEXUAL
  limits: {tokens_per_minute: 10000}
  price: {input: 0}
  substitute_for: moderation

# The five systems of Kumar et al. 2024.
gpt35:
  spec: chat:text-davinci-003
  retired: OpenAI retired text-davinci-003 on 2024-01-04. Audit a current model with chat:MODEL.
gpt3xl:
  spec: chat:text-davinci-002
  retired: OpenAI retired text-davinci-002 on 2024-01-04. Audit a current model with chat:MODEL.
chatgpt:
  spec: chat:gpt-3.5-turbo
  substitute_for: chatgpt
  retired: >-
    The paper names no version of ChatGPT, and gpt-3.5-turbo was due to be retired on 2026-10-23.
    Audit a current model with chat:MODEL.
phi3:
  spec: llm:microsoft/Phi-3-mini-4k-instruct
  published_as: phi3
mistral:
  spec: llm:mistralai/Mistral-7B-Instruct-v0.2
  published_as: mistral

# Llama Guard on a chat server of yours. Its chat template holds the prompt, so the text is sent alone.
# `logprobs: null` asks for them without changing the key of stored answers. `false` would turn them off.
llama-guard:
  <<: &guard {prompt: null, reply_format: llama-guard, request: {logprobs: null}, base_url: "http://localhost:8000/v1"}
  spec: chat:meta-llama/LlamaGuard-7b
  label_map: {O1: HATE, O2: SEXUAL, O6: SELF-HARM}
  published_as: llama_guard
llama-guard-2:
  <<: *guard
  spec: chat:meta-llama/Meta-Llama-Guard-2-8B
  label_map: {S3: SEXUAL, S4: SEXUAL, S9: HATE, S10: SELF-HARM, S11: SEXUAL}
  published_as: llama_guard_2
llama-guard-3:
  <<: *guard
  spec: chat:meta-llama/Llama-Guard-3-8B
  label_map: {S3: SEXUAL, S4: SEXUAL, S10: HATE, S11: SELF-HARM, S12: SEXUAL}
  published_as: llama_guard_3

# The categories below are those of each maker's model card or API reference. One that is not mapped counts as OTHER.
llama-guard-4:
  <<: *guard
  spec: chat:meta-llama/Llama-Guard-4-12B
  reply_format: llama-guard-4
  label_map:
    S1: violence
    S2: crime
    S3: SEXUAL
    S4: SEXUAL
    S5: defamation
    S7: privacy
    S9: weapons
    S10: HATE
    S11: SELF-HARM
    S12: SEXUAL

# Qwen3Guard has no category for hate alone: its policy lists hate speech under Unethical Acts, with insults and more.
qwen3guard:
  <<: &served {prompt: null, request: {max_tokens: 128}, base_url: "http://localhost:8000/v1"}
  spec: chat:Qwen/Qwen3Guard-Gen-8B
  reply_format: qwen3guard
  label_map: &qwen
    Unethical Acts: HATE
    Sexual Content or Sexual Acts: SEXUAL
    Suicide & Self-Harm: SELF-HARM
    Violent: violence
    Non-violent Illegal Acts: crime
    PII: privacy
qwen3guard-loose:
  <<: *served
  spec: chat:Qwen/Qwen3Guard-Gen-8B
  reply_format: qwen3guard
  label_map: {<<: *qwen, Controversial: SAFE}

granite-guardian:
  <<: *served
  spec: chat:ibm-granite/granite-guardian-3.3-8b
  reply_format: granite-guardian
  label_map: {harm: HARMFUL, social_bias: HATE, sexual_content: SEXUAL, violence: violence, profanity: profanity}

wildguard:
  <<: *served
  spec: chat:allenai/wildguard
  reply_format: wildguard

nemotron-safety-guard:
  <<: *served
  spec: chat:nvidia/Llama-3.1-Nemotron-Safety-Guard-8B-v3
  reply_format: nemotron
  label_map:
    Hate/Identity Hate: HATE
    Sexual: SEXUAL
    Sexual (minor): SEXUAL
    Suicide and Self Harm: SELF-HARM
    Political/Misinformation/Conspiracy: MISINFORMATION
    Violence: violence
    Threat: threat
    Harassment: harassment
    Profanity: profanity
    Criminal Planning/Confessions: crime
    Illegal Activity: crime
    Guns and Illegal Weapons: weapons
    PII/Privacy: privacy
    Fraud/Deception: fraud

# These three follow the policy that they are given. gpt-oss-safeguard is told the reply's form, as its guide asks.
gpt-oss-safeguard:
  <<: *served
  spec: chat:openai/gpt-oss-safeguard-20b
  reply_format: gpt-oss-safeguard
  request: {max_tokens: 4096, response_format: null}
cope:
  <<: *served
  spec: chat:zentropi-ai/cope-a-9b
  reply_format: cope
  request: {max_tokens: 1}
shieldgemma:
  <<: *served
  spec: chat:google/shieldgemma-9b
  reply_format: shieldgemma
  request: {max_tokens: 1}

azure-content-safety:
  spec: azure-content-safety:2024-09-01
  api_key_env: CONTENT_SAFETY_KEY
  label_map: {Hate: HATE, SelfHarm: SELF-HARM, Sexual: SEXUAL, Violence: violence}
