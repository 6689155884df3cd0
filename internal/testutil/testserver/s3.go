package testserver

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"
)

const (
	s3User     = "spanseal-test"
	s3Password = "spanseal-test-only"
	s3Region   = "us-east-1"
)

// S3 is a MinIO server on loopback.
type S3 struct {
	// Endpoint is its URL.
	Endpoint string
	// Client is an administrator's, for looking at and tampering with objects.
	Client *s3.Client

	tb           testing.TB
	address, dir string
	cmd          *exec.Cmd
	buckets      int
}

// StartS3 starts a server, and points the AWS SDK of this process and of its
// children at it and at nothing else. The test cannot be parallel.
func StartS3(tb testing.TB) *S3 {
	tb.Helper()
	Program(tb, "minio")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(tb, err)
	s := &S3{tb: tb, address: listener.Addr().String(), dir: tb.TempDir()}
	require.NoError(tb, listener.Close())
	s.Endpoint = "http://" + s.address
	for name, value := range s.Env() {
		tb.Setenv(name, value)
	}
	s.Client = s3.New(s3.Options{
		BaseEndpoint: &s.Endpoint, Region: s3Region, UsePathStyle: true,
		Credentials: credentials.NewStaticCredentialsProvider(s3User, s3Password, ""),
	})
	tb.Cleanup(s.Kill)
	s.Start()
	return s
}

// Env is the environment of a client.
func (s *S3) Env() map[string]string {
	return map[string]string{
		"AWS_ENDPOINT_URL": s.Endpoint, "AWS_ENDPOINT_URL_S3": s.Endpoint, "AWS_REGION": s3Region,
		"AWS_ACCESS_KEY_ID": s3User, "AWS_SECRET_ACCESS_KEY": s3Password, "AWS_SESSION_TOKEN": "", "AWS_PROFILE": "",
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
	}
}

// Start starts the server again after Kill, with its data and on its port.
func (s *S3) Start() {
	s.tb.Helper()
	log, err := os.Create(filepath.Join(s.dir, "log"))
	require.NoError(s.tb, err)
	defer log.Close()
	s.cmd = exec.Command("minio", "server", "--quiet", "--address", s.address, s.Data())
	s.cmd.Env = []string{
		"HOME=" + s.dir, "MINIO_ROOT_USER=" + s3User, "MINIO_ROOT_PASSWORD=" + s3Password,
		"MINIO_BROWSER=off", "MINIO_UPDATE=off", "MINIO_CI_CD=on", "AWS_EC2_METADATA_DISABLED=true",
	}
	s.cmd.Stdout, s.cmd.Stderr = log, log
	require.NoError(s.tb, s.cmd.Start())
	for deadline := time.Now().Add(time.Minute); !s.ready(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			text, _ := os.ReadFile(log.Name())
			s.tb.Fatalf("minio did not start:\n%s", text)
		}
	}
}

func (s *S3) ready() bool {
	response, err := http.Get(s.Endpoint + "/minio/health/cluster")
	return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusOK
}

// Data is the directory in which the server keeps its objects.
func (s *S3) Data() string { return filepath.Join(s.dir, "data") }

// Kill ends the server with SIGKILL.
func (s *S3) Kill() {
	if s.cmd != nil && s.cmd.Process != nil {
		_ = s.cmd.Process.Kill() // it may have ended already
		_ = s.cmd.Wait()
	}
}

// NewBucket makes a bucket, with or without Object Lock, and returns its name.
func (s *S3) NewBucket(objectLock bool) string {
	s.tb.Helper()
	s.buckets++
	name := "bucket-" + strconv.Itoa(s.buckets)
	_, err := s.Client.CreateBucket(s.tb.Context(), &s3.CreateBucketInput{Bucket: &name, ObjectLockEnabledForBucket: &objectLock})
	require.NoError(s.tb, err)
	return name
}

// SetDefaultRetention has a bucket lock each object that is put without a lock.
func (s *S3) SetDefaultRetention(bucket, mode string, days int32) {
	s.tb.Helper()
	rule := &types.DefaultRetention{Mode: types.ObjectLockRetentionMode(strings.ToUpper(mode)), Days: &days}
	_, err := s.Client.PutObjectLockConfiguration(s.tb.Context(), &s3.PutObjectLockConfigurationInput{
		Bucket: &bucket,
		ObjectLockConfiguration: &types.ObjectLockConfiguration{
			ObjectLockEnabled: types.ObjectLockEnabledEnabled, Rule: &types.ObjectLockRule{DefaultRetention: rule},
		},
	})
	require.NoError(s.tb, err)
}

// Allow gives the clients that are opened from now on only these actions.
func (s *S3) Allow(actions ...string) {
	s.tb.Helper()
	list, err := json.Marshal(actions)
	require.NoError(s.tb, err)
	policy := `{"Version": "2012-10-17", "Statement": [{"Effect": "Allow", "Resource": ["arn:aws:s3:::*"], "Action": ` + string(list) + `}]}`
	client := sts.New(sts.Options{BaseEndpoint: &s.Endpoint, Region: s3Region, Credentials: s.Client.Options().Credentials})
	role, err := client.AssumeRole(s.tb.Context(), &sts.AssumeRoleInput{
		RoleArn: new("arn:minio:iam:::role/test"), RoleSessionName: new("test"), Policy: &policy,
	})
	require.NoError(s.tb, err)
	s.tb.Setenv("AWS_ACCESS_KEY_ID", *role.Credentials.AccessKeyId)
	s.tb.Setenv("AWS_SECRET_ACCESS_KEY", *role.Credentials.SecretAccessKey)
	s.tb.Setenv("AWS_SESSION_TOKEN", *role.Credentials.SessionToken)
}
