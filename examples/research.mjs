// Researches many topics at once, with a tool that runs in this process, and prints checked findings as they land.
//
//   node examples/research.mjs "BullMQ" "pg-boss" "Graphile Worker"
import { Offshoot } from 'offshoot/client';
import { z } from 'zod';

const topics = process.argv.length > 2 ? process.argv.slice(2) : ['BullMQ', 'pg-boss', 'Graphile Worker'];
const finding = z.object({ summary: z.string(), confidence: z.enum(['low', 'medium', 'high']) });

// Stands for whatever only your program can reach, such as its database.
const notes = [
  'BullMQ: our mail service uses it, on Redis.',
  'pg-boss: tried for billing, because it needs only Postgres.',
  'Graphile Worker: no team has tried it yet.',
];

const offshoot = new Offshoot();
const session = await offshoot.session({
  fanOut: { concurrency: 20 },
  budget: { tokens: 2_000_000 },
  tools: {
    search_notes: {
      description: "Search our team's own notes.",
      input: z.object({ query: z.string() }),
      run: ({ query }) => notes.filter((note) => note.toLowerCase().includes(query.toLowerCase())),
    },
  },
});

// With no model configured, directives make the offline test mode act the part.
const { testMode } = await offshoot.call('whoAmI');
const script = (topic) =>
  `[[tool search_notes ${JSON.stringify({ query: topic })}]] ` +
  `[[say ${JSON.stringify({ summary: `Scripted finding on ${topic}`, confidence: 'low' })}]]`;

const batch = await session.delegate(
  topics.map((topic) => ({
    goal: `Should we adopt ${topic}? Check our notes first. Answer in two sentences.`,
    context: testMode ? script(topic) : undefined,
  })),
  { output: finding, tools: ['search_notes', 'web_fetch'], announce: false },
);

for await (const outcome of batch.asTheyEnd()) {
  const topic = topics[outcome.run.taskIndex];
  if (outcome.ok) {
    console.log(`${topic} (${outcome.output.confidence}): ${outcome.output.summary}`);
  } else {
    console.error(`${topic}: ${outcome.error.message}`);
    process.exitCode = 1;
  }
}
