import { Alert, Card, SimpleGrid, Text, Title } from "@mantine/core";
import { CATEGORIES, isLow, money, worth } from "./stock.js";

export default function Summary({ products }) {
  const groups = Object.groupBy(products, (product) => product.category);
  const low = products.filter(isLow).map((product) => product.name);
  return (
    <>
      {low.length > 0 && <Alert color="orange" title="Running low" mb="md">{low.join(", ")}</Alert>}
      <SimpleGrid cols={3}>
        {CATEGORIES.map((category) => {
          const group = groups[category] ?? [];
          return (
            <Card key={category} withBorder>
              <Title order={2}>{category}</Title>
              <Text>{group.reduce((units, product) => units + product.stock, 0)} units</Text>
              <Text>{money(worth(group))}</Text>
            </Card>
          );
        })}
      </SimpleGrid>
    </>
  );
}
