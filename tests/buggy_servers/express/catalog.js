// The shop's data and helpers.

const clerks = [{ name: "ada" }, { name: "bob" }];
let turns = 0;

class ReportError extends Error {
  name = "ReportError";
}

function unitPrice(total, count) {
  return Number(BigInt(total) / BigInt(count));
}

function nextClerk() {
  return clerks[turns++ % 3].name;
}

function yearlyReport(year) {
  let number;
  try {
    number = Number(BigInt(year));
  } catch (cause) {
    throw new ReportError(`cannot make the report for ${year}`, { cause });
  }
  return { year: number, orders: number % 97 };
}

module.exports = {
  lastProduct: 9999,
  coupons: { NONE: { amount: 0 }, SPRING: { amount: 10 }, STAFF: { amount: 30 } },
  postage: { DE: { amount: 4 }, FR: { amount: 6 }, IT: { amount: 7 } },
  wrappings: { plain: { amount: 1 } },
  shelves: Array.from({ length: 49 }, (_, number) => ({ name: `shelf-${number}` })),
  unitPrice,
  nextClerk,
  yearlyReport,
};
