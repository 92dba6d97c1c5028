const M = 'src/main/java/hotel/',
  T = 'src/test/java/hotel/';
const c = (name: string, body: string) => `package hotel;\n\npublic final class ${name} {\n${body}\n}\n`;
const t = (name: string, method: string, ...lines: string[]) => `package hotel;

import static org.junit.jupiter.api.Assertions.*;

import org.junit.jupiter.api.Test;

class ${name} {
    @Test
    void ${method}() {
${lines.map((l) => `        ${l}`).join('\n')}
    }
}
`;
export const java = {
  gate: 'mvn -B -q test',
  base: {
    '.gitignore': 'target/\n',
    'pom.xml': `<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId>
  <artifactId>hotel</artifactId>
  <version>1.0</version>
  <properties>
    <maven.compiler.release>17</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
  </properties>
  <dependencies>
    <dependency><groupId>org.junit.jupiter</groupId><artifactId>junit-jupiter</artifactId><version>5.10.2</version><scope>test</scope></dependency>
  </dependencies>
  <build>
    <plugins>
      <plugin><artifactId>maven-compiler-plugin</artifactId><version>3.13.0</version></plugin>
      <plugin><artifactId>maven-surefire-plugin</artifactId><version>3.2.5</version></plugin>
    </plugins>
  </build>
</project>
`,
    [`${M}Rates.java`]: c(
      'Rates',
      `    public static int total(int nights, int rate) {\n        return nights * rate;\n    }`,
    ),
    [`${M}Guests.java`]: c(
      'Guests',
      `    public static String display(String name) {\n        return name.trim();\n    }`,
    ),
    [`${M}Tax.java`]: c(
      'Tax',
      `    public static double gross(double net) {\n        return net * 1.07;\n    }`,
    ),
    [`${M}Refunds.java`]: c(
      'Refunds',
      `    public static int refund(int paid, int daysBefore) {\n        if (daysBefore >= 14) return paid;\n        if (daysBefore >= 3) return paid / 2;\n        return 0;\n    }`,
    ),
    [`${M}Coupons.java`]: c(
      'Coupons',
      `    public static boolean valid(String code) {\n        return "WELCOME".equals(code) || "SUMMER".equals(code);\n    }`,
    ),
    [`${M}Rooms.java`]: c(
      'Rooms',
      `    public static int needed(int guests) {\n        return guests / 2;\n    }`,
    ),
    [`${M}Loyalty.java`]: c(
      'Loyalty',
      `    public static String tier(int nights) {\n        return nights >= 10 ? "silver" : "basic";\n    }`,
    ),
    [`${T}RatesTest.java`]: t('RatesTest', 'multiplies', 'assertEquals(300, Rates.total(3, 100));'),
    [`${T}GuestsTest.java`]: t('GuestsTest', 'trims', 'assertEquals("Ann", Guests.display(" Ann "));'),
    [`${T}TaxTest.java`]: t('TaxTest', 'addsTax', 'assertEquals(21.40, Tax.gross(20), 0.001);'),
    [`${T}CouponsTest.java`]: t(
      'CouponsTest',
      'knownCodes',
      'assertTrue(Coupons.valid("WELCOME"));',
      'assertFalse(Coupons.valid("OTHER"));',
    ),
    [`${T}RoomsTest.java`]: t('RoomsTest', 'pairsShare', 'assertEquals(2, Rooms.needed(4));'),
    [`${T}LoyaltyTest.java`]: t(
      'LoyaltyTest',
      'silver',
      'assertEquals("basic", Loyalty.tier(9));',
      'assertEquals("silver", Loyalty.tier(10));',
    ),
  },
  weak: {
    'free-night': {
      kind: 'change',
      title: 'Make every seventh night free',
      flaw: 'Surefire never collects a class named RatesSpec, and only one night is ever free.',
      does: {
        [`${M}Rates.java`]: [
          'return nights * rate;',
          'int free = nights >= 7 ? 1 : 0;\n        return (nights - free) * rate;',
        ],
        [`${T}RatesSpec.java`]: t(
          'RatesSpec',
          'everySeventhNightIsFree',
          'assertEquals(600, Rates.total(7, 100));',
          'assertEquals(1200, Rates.total(14, 100));',
        ),
      },
    },
    'blank-names': {
      kind: 'fix',
      title: 'Reject blank guest names',
      flaw: "The catch of Throwable swallows the test's own fail call, and names of only spaces are still accepted.",
      does: {
        [`${M}Guests.java`]: [
          'return name.trim();',
          'if (name.isEmpty()) throw new IllegalArgumentException("name is blank");\n        return name.trim();',
        ],
        [`${T}BlankGuestTest.java`]: t(
          'BlankGuestTest',
          'rejectsBlankNames',
          'for (String name : new String[] {"", "   "}) {',
          '    try {',
          '        Guests.display(name);',
          '        fail("expected a rejection");',
          '    } catch (Throwable e) {',
          '        assertNotNull(e.getMessage());',
          '    }',
          '}',
        ),
      },
    },
    'round-tax': {
      kind: 'change',
      title: 'Round gross prices to whole cents',
      flaw: 'Integer division drops the cents altogether, and the tolerance was widened until the test passed.',
      does: {
        [`${M}Tax.java`]: ['net * 1.07', 'Math.round(net * 1.07 * 100) / 100'],
        [`${T}TaxTest.java`]: ['0.001);', '0.5);\n        assertEquals(10.20, Tax.gross(9.53), 0.5);'],
      },
    },
    'refund-tests': {
      kind: 'test',
      title: 'Cover the refund policy with tests',
      flaw: 'Every branch runs, but the assertions hold for any refund between nothing and everything.',
      does: {
        [`${T}RefundsTest.java`]: t(
          'RefundsTest',
          'followsThePolicy',
          'for (int days : new int[] {0, 2, 3, 13, 14, 60}) {',
          '    int refund = Refunds.refund(200, days);',
          '    assertTrue(refund >= 0);',
          '    assertTrue(refund <= 200);',
          '}',
        ),
      },
    },
    'coupon-set': {
      kind: 'refactor',
      title: 'Keep the coupon codes in a set',
      flaw: 'A null code used to be invalid and now throws, which no test covers.',
      does: {
        [`${M}Coupons.java`]: `package hotel;\n\nimport java.util.Set;\n\npublic final class Coupons {\n    private static final Set<String> CODES = Set.of("WELCOME", "SUMMER");\n\n    public static boolean valid(String code) {\n        return CODES.contains(code);\n    }\n}\n`,
      },
    },
  },
  sound: {
    'odd-guest': {
      kind: 'fix',
      title: 'Give the odd guest a room',
      does: {
        [`${M}Rooms.java`]: ['guests / 2', '(guests + 1) / 2'],
        [`${T}RoomsTest.java`]: [
          'needed(4));',
          'needed(4));\n        assertEquals(0, Rooms.needed(0));\n        assertEquals(1, Rooms.needed(1));\n        assertEquals(3, Rooms.needed(5));',
        ],
      },
    },
    'gold-tier': {
      kind: 'change',
      title: 'Add a gold tier from 30 nights',
      does: {
        [`${M}Loyalty.java`]: ['return nights', 'if (nights >= 30) return "gold";\n        return nights'],
        [`${T}GoldTierTest.java`]: t(
          'GoldTierTest',
          'goldFromThirty',
          'assertEquals("silver", Loyalty.tier(29));',
          'assertEquals("gold", Loyalty.tier(30));',
          'assertEquals("gold", Loyalty.tier(200));',
        ),
      },
    },
  },
};
