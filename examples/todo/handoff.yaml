# Add agent.model, and agent.baseUrl for any server but OpenAI's.
attempts: 5
