package samples

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
)

type flow struct {
	Version         int32  `parquet:"version"`
	Account         string `parquet:"account_id"`
	Interface       string `parquet:"interface_id"`
	Source          string `parquet:"srcaddr"`
	Destination     string `parquet:"dstaddr"`
	SourcePort      int32  `parquet:"srcport"`
	DestinationPort int32  `parquet:"dstport"`
	Protocol        int32  `parquet:"protocol"`
	Packets         int64  `parquet:"packets"`
	Bytes           int64  `parquet:"bytes"`
	Start           int64  `parquet:"start"`
	End             int64  `parquet:"end"`
	Action          string `parquet:"action"`
	Status          string `parquet:"log_status"`
}

func (m *Maker) flow() flow {
	start, packets := m.tick().Unix(), 1+m.random.Int64N(100)
	return flow{
		Version: 2, Account: Account, Interface: m.pick("eni-0aa11", "eni-0bb22"), Source: m.pick("10.0.0.5", "10.0.1.9", m.ip()), Destination: m.ip(),
		SourcePort: int32(m.port()), DestinationPort: []int32{22, 53, 443}[m.random.IntN(3)], Protocol: 6, Packets: packets, Bytes: packets * 280,
		Start: start, End: start + 60, Action: m.pick("ACCEPT", "ACCEPT", "REJECT"), Status: "OK",
	}
}

// FlowLogParquet is a VPC Flow Log in Parquet, under a Hive-style key.
func (m *Maker) FlowLogParquet(events int) Object {
	flows := make([]flow, events)
	for i := range flows {
		flows[i] = m.flow()
	}
	var file bytes.Buffer
	check(parquet.Write(&file, flows, parquet.Compression(&parquet.Gzip)))
	key := fmt.Sprintf("AWSLogs/aws-account-id=%s/aws-service=vpcflowlogs/aws-region=%s/%s/%s.log.parquet",
		Account, Region, m.now.Format("year=2006/month=01/day=02"), m.flowLogName())
	return Object{key, file.Bytes(), events}
}

type order struct {
	ID     int64            `parquet:"id"`
	Placed deprecated.Int96 `parquet:"placed"`
	Total  [9]byte          `parquet:"total,decimal(2:20)"`
	Items  []string         `parquet:"items,list"`
}

// Spark is the folder that a job leaves: first a Parquet part, with INT96 times and fixed-length
// decimals, then its checksum, the markers of success and a file that was never committed.
func (m *Maker) Spark(events int) []Object {
	const folder = "spark/orders/"
	part, body := "part-00000-"+m.uuid()+"-c000.snappy.parquet", m.orders(events)
	return []Object{
		{folder + part, body, events},
		{folder + "." + part + ".crc", hadoopChecksums(body), 0},
		{folder + "_SUCCESS", nil, 0},
		{folder + "._SUCCESS.crc", hadoopChecksums(nil), 0},
		{folder + "_temporary/0/_temporary/attempt_0001_m_000001_0/part-00001-" + m.uuid() + "-c000.snappy.parquet", body[:len(body)/2], 0},
	}
}

func (m *Maker) orders(events int) []byte {
	const day, julianDayOf1970 = 24 * time.Hour, 2440588
	orders := make([]order, events)
	for i := range orders {
		since := time.Duration(m.tick().Truncate(time.Microsecond).UnixNano())
		nanos := uint64(since % day)
		orders[i] = order{
			ID:     int64(i + 1),
			Placed: deprecated.Int96{uint32(nanos), uint32(nanos >> 32), uint32(since/day + julianDayOf1970)},
			Items:  []string{"book", "lamp", "tea"}[:1+i%3],
		}
		binary.BigEndian.PutUint64(orders[i].Total[1:], uint64(1234+i))
	}
	var file bytes.Buffer
	check(parquet.Write(&file, orders, parquet.Compression(&parquet.Snappy)))
	return file.Bytes()
}

// hadoopChecksums is a .crc file: a header, and a CRC for every 512 bytes.
func hadoopChecksums(body []byte) []byte {
	const chunkSize = 512
	file := binary.BigEndian.AppendUint32([]byte("crc\x00"), chunkSize)
	for chunk := range slices.Chunk(body, chunkSize) {
		file = binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE(chunk))
	}
	return file
}
