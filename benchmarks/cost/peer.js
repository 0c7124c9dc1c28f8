// Runs the peer's own agent on one request for each line of JSON on standard input.
import { createInterface } from 'node:readline'
import { createOpenAICompatible } from '@ai-sdk/openai-compatible'
import { createGithubAgent, createGithubTools } from '@github-tools/sdk'

const [github, modelUrl] = process.argv.slice(2)
const PRESETS = [
  'issue-triage', 'code-review', 'ci-ops', 'security-audit', 'release-manager', 'pr-author', 'discussion-moderator',
  'repo-explorer',
]

// The peer has no setting for GitHub's address.
const send = globalThis.fetch
globalThis.fetch = async (address, options) => {
  const url = String(address).replace('https://api.github.com', github)
  if (new URL(url).hostname !== '127.0.0.1') throw new Error(`${url} is not on loopback`)
  const response = await send(url, { ...options, redirect: 'manual' })
  if (response.status !== 302) return response
  // GitHub serves a log as plain text from another host, to which fetch would send no token.
  return new Response(await (await fetch(response.headers.get('location'))).text())
}

// It does not route, so it is handed the smallest preset, or pair of them, that can do the task.
function smallest(needed) {
  const pairs = PRESETS.flatMap((one) => PRESETS.filter((other) => one < other).map((other) => [one, other]))
  return [...PRESETS, ...pairs]
    .map((preset) => ({ preset, tools: Object.keys(createGithubTools({ token: 'none', preset })) }))
    .filter(({ tools }) => needed.every((name) => tools.includes(name)))
    .sort((one, other) => one.tools.length - other.tools.length)[0].preset
}

const model = createOpenAICompatible({ name: 'scripted', baseURL: modelUrl })('fake-model')
for await (const line of createInterface({ input: process.stdin })) {
  const { prompt, token, context, needed } = JSON.parse(line)
  const preset = smallest(needed)
  await createGithubAgent({ model, token, context, preset, requireApproval: false }).generate({ prompt })
  console.log(JSON.stringify(preset))
}
