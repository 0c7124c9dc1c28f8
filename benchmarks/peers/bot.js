// The peer: a Probot app that makes the same three GitHub calls as `@countersign label bug`.
// With REDIS_PORT it stores each request in BullMQ before it answers; without, it stores nothing.
import { Queue, Worker } from "bullmq";
import IORedis from "ioredis";
import { Probot, ProbotOctokit, Server } from "probot";

const env = process.env;

async function label(octokit, { owner, repo, number, comment, sender }) {
  const { data } = await octokit.rest.repos.getCollaboratorPermissionLevel({ owner, repo, username: sender });
  if (!["admin", "write"].includes(data.permission)) return;
  await octokit.rest.issues.addLabels({ owner, repo, issue_number: number, labels: ["bug"] });
  await octokit.rest.reactions.createForIssueComment({ owner, repo, comment_id: comment, content: "+1" });
}

function bot(app) {
  let queue;
  if (env.REDIS_PORT) {
    const connect = () => new IORedis(Number(env.REDIS_PORT), "127.0.0.1", { maxRetriesPerRequest: null });
    queue = new Queue("requests", { connection: connect() });
    if (!env.STORE_ONLY) {
      const work = async ({ data }) => label(await app.auth(data.installation), data);
      new Worker("requests", work, { connection: connect(), concurrency: 24 });
    }
  }
  app.on("issue_comment.created", async (context) => {
    const { comment, issue, sender, installation } = context.payload;
    if (!comment.body.includes("@countersign label bug")) return;
    const request = {
      ...context.repo(),
      number: issue.number,
      comment: comment.id,
      sender: sender.login,
      installation: installation.id,
    };
    if (queue) await queue.add("label", request, { jobId: `comment-${comment.id}` });
    else await label(context.octokit, request);
  });
}

const server = new Server({
  host: "127.0.0.1",
  port: Number(env.PORT),
  webhookPath: "/webhook",
  Probot: Probot.defaults({
    appId: env.GITHUB_APP_ID,
    privateKey: env.GITHUB_PRIVATE_KEY,
    secret: env.GITHUB_WEBHOOK_SECRET,
    baseUrl: env.GITHUB_API_URL,
    logLevel: "warn",
    Octokit: ProbotOctokit.defaults((options) => ({ ...options, throttle: { enabled: false } })),
  }),
  log: (await import("pino")).default({ level: "warn" }),
});
await server.load(bot);
await server.start();
