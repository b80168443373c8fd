package samples

import (
	"archive/zip"
	"bytes"
	"fmt"
	"path"
	"strings"
	"time"
)

const (
	costColumns = "identity/LineItemId,identity/TimeInterval,bill/InvoiceId,bill/BillingEntity,bill/BillType,bill/PayerAccountId," +
		"bill/BillingPeriodStartDate,bill/BillingPeriodEndDate,lineItem/UsageAccountId,lineItem/LineItemType,lineItem/UsageStartDate," +
		"lineItem/UsageEndDate,lineItem/ProductCode,lineItem/UsageType,lineItem/Operation,lineItem/AvailabilityZone,lineItem/ResourceId," +
		"lineItem/UsageAmount,lineItem/CurrencyCode,lineItem/UnblendedRate,lineItem/UnblendedCost,lineItem/LineItemDescription,resourceTags/user:team"
	// productColumns brings a report to 130 columns, most of them empty in any one row.
	productColumns = 107
)

// CostReport is one assembly of a Cost and Usage Report: a .csv.gz part, then its manifest.
func (m *Maker) CostReport(events int) []Object {
	return m.costReport(events, ".gz", func(_, text string) []byte { return gzipped(text) })
}

// CostReportZip is the same with a .csv.zip part.
func (m *Maker) CostReportZip(events int) []Object {
	return m.costReport(events, ".zip", func(name, text string) []byte {
		var packed bytes.Buffer
		archive := zip.NewWriter(&packed)
		must(must(archive.Create(name)).Write([]byte(text)))
		check(archive.Close())
		return packed.Bytes()
	})
}

func (m *Maker) costReport(events int, ending string, pack func(name, text string) []byte) []Object {
	month := time.Date(m.now.Year(), m.now.Month(), 1, 0, 0, 0, 0, time.UTC)
	next, assembly := month.AddDate(0, 1, 0), m.uuid()
	header := costColumns + join(productColumns, "", func(i int) string { return fmt.Sprintf(",product/attribute%d", i+1) })
	rows := lines(events, func(i int) string {
		from := m.tick().Truncate(time.Hour)
		start, end := from.Format(time.RFC3339), from.Add(time.Hour).Format(time.RFC3339)
		return fmt.Sprintf(`%s,%s/%s,,AWS,Anniversary,%s,%s,%s,%s,Usage,%s,%s,AmazonS3,EU-Requests-Tier2,GetObject,,%s,%d,USD,0.0000004,%d.%dE-7,"$0.004 per 10,000 GET requests",%s`,
			m.hex(52), start, end, Account, month.Format(time.RFC3339), next.Format(time.RFC3339), Account, start, end,
			m.pick("raw", "clean"), 1+m.random.IntN(9000), 1+m.random.IntN(9), m.random.IntN(100), m.pick("web", "data", "")) +
			strings.Repeat(",", 1+i%productColumns) + "Standard" + strings.Repeat(",", productColumns-1-i%productColumns)
	})
	folder := fmt.Sprintf("cur/costs/%s-%s/%s/", month.Format("20060102"), next.Format("20060102"), assembly)
	part := folder + "costs-1.csv"
	columns := strings.Split(header, ",")
	manifest := fmt.Sprintf("{\n  \"assemblyId\": %q,\n  \"account\": %q,\n  \"columns\": [%s],\n  \"reportKeys\": [%q]\n}\n", assembly, Account,
		join(len(columns), ", ", func(i int) string {
			category, name, _ := strings.Cut(columns[i], "/")
			return fmt.Sprintf("{\n    \"category\": %q,\n    \"name\": %q\n  }", category, name)
		}), part+ending)
	return []Object{{part + ending, pack(path.Base(part), header+"\n"+rows), events}, {folder + "costs-Manifest.json", []byte(manifest), 0}}
}
