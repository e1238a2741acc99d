# Two providers on the scripted model server. Each retries a failure twice, without a noticeable wait.
- id: llm-deepseek
  config:
    retryPolicy: { mode: normal, maxRetries: 2, backoff: { initialDelayMs: 5, maxDelayMs: 1000, jitterRatio: 0 } }
    models:
      - { id: deepseek-flash, inputModalities: [text, image] }
      - { id: deepseek-v4-pro }
      - { id: third }
- id: llm-pi-ai
  config:
    providers:
      mock:
        api: openai-completions
        baseURL: !!js process.env.DEEPSEEK_BASE_URL + '/openai'
        apiKeyEnv: DEEPSEEK_API_KEY
        # Makes requests carry their session's id.
        cacheRetention: long
        retryPolicy: { mode: normal, maxRetries: 2, backoff: { initialDelayMs: 5, maxDelayMs: 1000, jitterRatio: 0 } }
        models:
          - { id: large, reasoningEfforts: { low: low, high: high } }
          - { id: small }
- { id: session-log-deepseek, disabled: true }
- { id: plugin-package-inventory-deepseek, disabled: true }
