// Refuses a Node that is too old. Written in old syntax, since it has to run where the rest of Cortex cannot.
if (parseInt(process.versions.node, 10) < 26) {
  console.error(
    `Cortex needs Node.js 26 or later, and this is ${process.versions.node}: https://nodejs.org/en/download`,
  );
  process.exit(1);
}
